"""A server and a client for tests: `serve ADDRESS PORT [REQUESTS]`, and `ask ADDRESS PORT WORD`."""

import json
import os
import socket
import sys

role, address, port, *rest = sys.argv[1:]
if role == "serve":
    asked = 0
    with socket.create_server((address, int(port))) as listener:
        while not rest or asked < int(rest[0]):
            with listener.accept()[0] as connection:
                if connection.recv(100):
                    asked += 1
                    connection.sendall(json.dumps([asked, sorted(os.sched_getaffinity(0))]).encode())
    sys.exit("out of requests")
with socket.create_connection((address, int(port))) as connection:
    connection.sendall(rest[0].encode())
    asked, cpus = json.loads(connection.recv(1000))
print(json.dumps({"asked": asked, "shared_cpus": len(os.sched_getaffinity(0) & set(cpus))}))
