"""Which method should I use, and with which settings?"""
