"""Is my data read rightly?"""
