"""A service that lacks a setting."""
import os


def connect():
    return os.environ["DATABASE_URL"]


connect()
