-- What a script finds in its sandbox.
std = "luajit"
read_globals = {"nidsd"}
not_globals = {"io", "os", "debug", "jit", "package", "module", "require", "dofile", "loadfile"}
max_line_length = 100
