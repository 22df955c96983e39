"""What does naming the raters gain, and can their gains be trusted?"""
