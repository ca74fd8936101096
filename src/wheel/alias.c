// An alias has no code of its own. See CMakeLists.txt.
