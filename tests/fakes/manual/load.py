"""A load generator for the fake server at $SERVER. More clients draw a little more power."""

import os
import socket
import sys
import time
from urllib.parse import urlsplit

import fake_nvml

clients = int(sys.argv[2]) if len(sys.argv) > 1 else 4
server = urlsplit(os.environ["SERVER"])
fake_nvml.set_load(250 + 10 * clients)
time.sleep(2)
for _ in range(2 * clients):
    with socket.create_connection((server.hostname, server.port)) as connection:
        connection.sendall(b"POST / HTTP/1.0\r\n\r\n")
        connection.recv(1)
fake_nvml.set_load(None)
