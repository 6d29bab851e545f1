"""DirectLikelihood Explorer. Start it with `dlcore`, or with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from dlcore.ui import server, vis, visitor


def main() -> None:
    from dlcore.ui import shell  # loaded in the background while the server starts

    shell.show()


app = st.App(
    main,
    lifespan=server.lifespan,
    routes=vis.ROUTES,
    middleware=[Middleware(visitor.GiveSecret)],
    on_script_error=server.explain_error,
)
