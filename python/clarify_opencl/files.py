"""Where the wheel has Clarify's programs."""
import os

COMMAND = os.path.join(os.path.dirname(__file__), "bin/clarify")
DRIVER = os.path.join(os.path.dirname(__file__), "lib/clarify/libclarify.so")
