# examples/sql's tests start and stop a server of their own, on a socket in a
# temporary folder.
apt_install postgresql
