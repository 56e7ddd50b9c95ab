"""What the commands do. Each function takes the main screen; one that asks or computes is a coroutine."""
