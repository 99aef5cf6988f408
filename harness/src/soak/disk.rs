//! Keeps a soak's folder within its limit, without losing a finding that still matters.

use std::path::Path;

use bytesize::ByteSize;
use passproof_record::{Record, Sighting, files};

use super::earlier::Earlier;
use crate::campaign::Context;
use crate::error::{Error, Result};

/// Removes spent findings until the folder fits. If that is not enough, the soak must stop.
pub(super) fn bound(limit: ByteSize, earlier: &mut Earlier, record: &Record, context: Context) -> Result<()> {
    let root = context.folder.path();
    let is_needed = |spent: &Sighting| {
        let folder = root.join(spent.folder()).canonicalize().ok();
        let mut listed = context.known.entries().iter().filter_map(|entry| entry.reproducer.as_ref());
        record.subjects.iter().flat_map(|subject| subject.sightings()).any(|sighting| sighting.module == spent.module)
            || listed.any(|reproducer| reproducer.canonicalize().ok() == folder)
    };
    let mut used = size(root);
    while used > limit.as_u64() {
        let Some(oldest) = earlier.spent.iter().position(|spent| !is_needed(spent)) else {
            let advice = "nothing was lost; move findings out of it or raise `max-disk`, and the soak will resume";
            return Err(Error::Usage(format!("{}: the folder is past its limit of {limit}; {advice}", root.display())));
        };
        let spent = earlier.spent.remove(oldest);
        used = used.saturating_sub(size(&root.join(spent.folder())));
        context.folder.discard(spent.folder());
    }
    Ok(())
}

fn size(folder: &Path) -> u64 {
    files::search(folder, |_| true).flatten().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}
