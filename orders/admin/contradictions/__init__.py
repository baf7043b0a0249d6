"""Tells the owner where a figure in a help-centre article contradicts a shop rule."""
