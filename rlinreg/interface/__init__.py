"""What a model is: its base class, the hooks that it fills, and the generics that it answers."""
