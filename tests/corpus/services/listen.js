require("net").createServer().listen(8080, "127.0.0.1");
