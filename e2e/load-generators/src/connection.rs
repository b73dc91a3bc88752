//! Just enough HTTP/1.1 to post a report, so that the load leaves the machine's cores to the server.

use std::{net::Ipv4Addr, path::Path, sync::Arc};

use anyhow::{Context, ensure};
use rustls::{
    ClientConfig, RootCertStore,
    client::Resumption,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, client::TlsStream};

/// Like the transformers client, it offers no ALPN and resumes no session.
pub fn connector(ca: &Path) -> anyhow::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(ca)?)?;
    let mut config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.resumption = Resumption::disabled();
    Ok(Arc::new(config).into())
}

pub struct Connection {
    stream: TlsStream<TcpStream>,
    reply: Vec<u8>,
}

impl Connection {
    pub async fn open(tls: &TlsConnector, port: u16) -> anyhow::Result<Self> {
        let tcp = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        tcp.set_nodelay(true)?;
        let stream = tls.connect(ServerName::from(Ipv4Addr::LOCALHOST), tcp).await?;
        Ok(Self { stream, reply: Vec::with_capacity(1024) })
    }

    /// Reads the whole reply, and returns its code.
    pub async fn exchange(&mut self, request: &[u8]) -> anyhow::Result<u16> {
        self.stream.write_all(request).await?;
        self.stream.flush().await?;
        self.reply.clear();
        loop {
            ensure!(self.stream.read_buf(&mut self.reply).await? > 0, "the server closed the connection");
            let Some(end) = self.reply.windows(4).position(|bytes| bytes == b"\r\n\r\n") else { continue };
            let head = str::from_utf8(&self.reply[..end])?;
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).context("no length")?;
            if self.reply.len() >= end + 4 + length.parse::<usize>()? {
                return Ok(head.split(' ').nth(1).context("no code")?.parse()?);
            }
        }
    }
}
