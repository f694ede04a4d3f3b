"""Heavy models that turn pictures and sound into streams of features."""
