// The least that any function must do: listen, read one object over TLS, answer.
import { createServer } from 'node:http';
import { get } from 'node:https';
import type { AddressInfo } from 'node:net';

const { OBJECT_URL = '', TOKEN, CA } = process.env;

const server = createServer((request, response) => {
  request.resume();
  get(OBJECT_URL, { ca: CA, headers: { authorization: `Bearer ${TOKEN}` } }, (answer) => {
    answer.resume().on('end', () => response.writeHead(answer.statusCode ?? 500).end('{}'));
  });
});
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ port: (server.address() as AddressInfo).port })));
