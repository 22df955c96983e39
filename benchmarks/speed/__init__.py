"""How long does it take and how much memory, beside a baseline?"""
