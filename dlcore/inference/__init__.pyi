from .risk import risk_curves as risk_curves
from .risk import worst_case_risk as worst_case_risk
