// Runs SQL on a trace with Perfetto's own trace processor. Each query must select one column of
// text, and the result is a JSON list with the values of each.
//   node perfetto_sql.js BUNDLE_FOLDER TRACE QUERY...
const fs = require('fs');
const vm = require('vm');

const [bundle, trace, ...queries] = process.argv.slice(2);
const APPEND = 1, FINALIZE = 2, QUERY = 3;

function varint(n) {
  const bytes = [];
  for (; n > 127; n >>>= 7) bytes.push((n & 127) | 128);
  return Buffer.from([...bytes, n]);
}
const number = (field, n) => Buffer.concat([varint(field * 8), varint(n)]);
function message(field, ...parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([varint(field * 8 + 2), varint(body.length), body]);
}

// Field number -> list of values. Only varints and length-delimited fields occur.
function decode(bytes) {
  const fields = {};
  let at = 0;
  const next = () => {
    let value = 0, scale = 1, byte;
    do {
      byte = bytes[at++];
      value += (byte & 127) * scale;
      scale *= 128;
    } while (byte & 128);
    return value;
  };
  while (at < bytes.length) {
    const tag = next();
    let value = next();
    if ((tag & 7) === 2) value = bytes.subarray(at, (at += value));
    (fields[tag >> 3] ??= []).push(value);
  }
  return fields;
}

// The bundle expects to be a web worker.
const worker = {
  console: {...console, log() {}, warn() {}, error() {}},
  performance, TextDecoder, TextEncoder, setTimeout, clearTimeout,
  crypto: require('crypto').webcrypto,
  importScripts() {},
  location: {href: 'file:///worker'},
  XMLHttpRequest: class {
    open() {}
    send() { this.response = new Uint8Array(fs.readFileSync(`${bundle}/trace_processor.wasm`)).buffer; }
  },
};
worker.self = worker;
vm.createContext(worker);
vm.runInContext(fs.readFileSync(`${bundle}/engine_bundle.js`, 'utf8'), worker);

let replies = [], sequence = 0;
const port = {postMessage: (data) => replies.push(Buffer.from(data))};
worker.onmessage({data: port});
const WorkerBytes = vm.runInContext('Uint8Array', worker);

function call(method, ...args) {
  replies = [];
  port.onmessage({data: new WorkerBytes(message(1, number(1, sequence++), number(2, method), ...args))});
  return decode(Buffer.concat(replies))[1].map(decode);
}
function check(error) {
  if (!error) return;
  console.error(String(error));
  process.exit(1);
}

function query(sql) {
  return call(QUERY, message(103, message(1, Buffer.from(sql)))).flatMap((reply) => {
    const result = decode(reply[203][0]);
    check(result[2]);
    return (result[3] ?? []).flatMap((batch) => String(decode(batch)[5] ?? '').split('\0').slice(0, -1));
  });
}

setTimeout(() => {  // the module finishes starting in a promise
  const [appended] = call(APPEND, message(101, fs.readFileSync(trace)));
  check(appended[201] && decode(appended[201][0])[2]);
  call(FINALIZE);
  console.log(JSON.stringify(queries.map(query)));
});
