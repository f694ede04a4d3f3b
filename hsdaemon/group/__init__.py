"""The tone of the room, and changes of emotion."""
