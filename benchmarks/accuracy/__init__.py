"""How close do the defaults come to true labels?"""
