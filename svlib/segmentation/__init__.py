"""Frames to landmarks, a network of segments, and segment features (chapter 3)."""
