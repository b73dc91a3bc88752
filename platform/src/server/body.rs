//! Actix has no timeout for a slow body.

use bytes::{Bytes, BytesMut};
use futures::{Stream, StreamExt};

use super::READ_TIMEOUT;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BodyError {
    #[error("the body is too large")]
    TooLarge,
    #[error("the body came too slowly")]
    TimedOut,
    #[error("the body broke off")]
    Broken,
}

/// Reads a request's body of at most `limit` bytes, chunked or not, within 10 s.
pub async fn read_body<E>(
    payload: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin),
    limit: usize,
) -> Result<Bytes, BodyError> {
    let read = async {
        // Most bodies come in one piece, which needs no copy.
        let (mut earlier, mut last) = (BytesMut::new(), Bytes::new());
        while let Some(chunk) = payload.next().await {
            earlier.extend_from_slice(&last);
            last = chunk.map_err(|_| BodyError::Broken)?;
            if earlier.len() + last.len() > limit {
                return Err(BodyError::TooLarge);
            }
        }
        if earlier.is_empty() {
            return Ok(last);
        }
        earlier.extend_from_slice(&last);
        Ok(earlier.freeze())
    };
    tokio::time::timeout(READ_TIMEOUT, read).await.unwrap_or(Err(BodyError::TimedOut))
}

#[cfg(test)]
mod tests {
    use futures::stream;

    use super::*;

    fn chunks() -> impl Stream<Item = Result<Bytes, ()>> + Unpin {
        stream::iter(["ab", "cd", "e"].map(|chunk| Ok(Bytes::from(chunk))))
    }

    #[tokio::test]
    async fn the_limit_counts_all_chunks() {
        assert_eq!(read_body(&mut chunks(), 5).await, Ok(Bytes::from("abcde")));
        assert_eq!(read_body(&mut chunks(), 4).await, Err(BodyError::TooLarge));
    }

    #[tokio::test(start_paused = true)]
    async fn a_body_that_never_ends_times_out() {
        assert_eq!(read_body(&mut chunks().chain(stream::pending()), 5).await, Err(BodyError::TimedOut));
    }
}
