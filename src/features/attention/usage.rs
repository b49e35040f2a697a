//! Counts tokens from the clients' transcripts, reading only what is new. No hook does this.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use color_eyre::Result;

use crate::model::session::Session;
use crate::model::turn::Transcript;
use crate::runtimes::{self, CountRow};
use crate::store::Store;

pub fn catch_up(store: &Store) -> Result<()> {
    for session in store.sessions()? {
        let Some(count) = session.runtime.and_then(|it| runtimes::reach(it).count_row) else {
            continue;
        };
        let Some(known) = store.transcript(session.id)? else { continue };
        // One that cannot be read leaves the counts unknown.
        let Ok(Some(read)) = read_on(&known, count) else { continue };
        store.write(|tx| {
            if tx.transcript(session.id)?.as_ref() != Some(&known) {
                return Ok(());
            }
            tx.set_transcript(session.id, &read)?;
            let context_percent = read.context_percent();
            tx.save_session(&Session {
                tokens: read.tokens,
                context_percent,
                ..tx.session(session.id)?
            })
        })?;
    }
    Ok(())
}

/// `None` if it has no new row.
fn read_on(known: &Transcript, count: CountRow) -> io::Result<Option<Transcript>> {
    let metadata = fs::metadata(&known.path)?;
    if !metadata.is_file() || metadata.len() == known.offset {
        return Ok(None);
    }
    let was_rewritten = metadata.len() < known.offset;
    let mut transcript = match was_rewritten {
        true => {
            Transcript { path: known.path.clone(), window: known.window, ..Transcript::default() }
        }
        false => known.clone(),
    };
    let mut reader = BufReader::new(File::open(&known.path)?);
    reader.seek(SeekFrom::Start(transcript.offset))?;
    let mut row = Vec::new();
    // A row without its line end is still being written.
    while reader.read_until(b'\n', &mut row)? > 0 && row.ends_with(b"\n") {
        transcript.offset += row.len() as u64;
        count(&String::from_utf8_lossy(&row), &mut transcript);
        row.clear();
    }
    Ok(Some(transcript).filter(|it| it != known))
}
