// @ts-check
// The old server listens on every interface, and has no setting for that. Loaded
// first, this gives it a free port on loopback, and writes the port to $PORT_FILE.
const fs = require("node:fs");
const net = require("node:net");

const listen = net.Server.prototype.listen;
/** @this {net.Server} */
net.Server.prototype.listen = function () {
  return listen.call(this, { host: "127.0.0.1", port: 0 }, () => {
    const { port } = /** @type {net.AddressInfo} */ (this.address());
    fs.writeFileSync(String(process.env.PORT_FILE), String(port));
  });
};
