//! Ports that stay free.

use std::net::{Ipv4Addr, UdpSocket};
use std::ops::Range;
use std::sync::Mutex;

/// Below the ports that systems give to outgoing connections, so that none takes the port of a
/// server while it is down. The same holds for a Redis Cluster's bus, at the port plus 10,000.
const PORTS: Range<u16> = 12_000..22_000;

/// A UDP socket on the same number tells other tests, in any process, that a port is spoken for.
static CLAIMS: Mutex<Vec<UdpSocket>> = Mutex::new(Vec::new());

/// A loopback port on which nothing listens, and which no other test is given.
pub fn free_port() -> u16 {
    for _ in PORTS {
        let address = (Ipv4Addr::LOCALHOST, fastrand::u16(PORTS));
        if let Ok(claim) = UdpSocket::bind(address)
            && is_unused(address.1)
        {
            CLAIMS.lock().unwrap().push(claim);
            return address.1;
        }
    }
    panic!("no free port in {PORTS:?}");
}

/// Binds without listening: a listener copied into a process that another thread is just starting
/// would keep the port busy after this returns.
fn is_unused(port: u16) -> bool {
    let socket = tokio::net::TcpSocket::new_v4().expect("open a socket");
    socket.set_reuseaddr(true).expect("set SO_REUSEADDR");
    socket.bind((Ipv4Addr::LOCALHOST, port).into()).is_ok()
}
