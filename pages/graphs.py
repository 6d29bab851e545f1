"""Which graphs are in the running?"""
