std = "luajit"
max_line_length = 100
read_globals = { "wrk" }
-- What wrk calls.
globals = { "init", "request", "response", "done" }
