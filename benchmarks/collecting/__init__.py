"""What should I ask people, and how much of it?"""
