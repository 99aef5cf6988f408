//! Launches to try. Small ones come first, since a run costs as much as it has invocations.

use passproof_interp::concrete::mix;
use passproof_interp::program::{Launch, Launches, Uses};

/// Sizes of a workgroup, in the order of the rounds.
const WORKGROUPS: [[u32; 3]; 6] = [[4, 1, 1], [1, 1, 1], [3, 2, 2], [8, 1, 1], [2, 3, 1], [16, 2, 3]];

/// The most invocations in a launch that is meant to pass a bound, and the most such launches.
const MOST_INVOCATIONS: u64 = 4096;
const MOST_BOUNDS: usize = 4;
/// The most invocations in a workgroup that is meant to fill an array.
const MOST_FILLING: u64 = 1024;

/// Launches with enough workgroups in a row for a global id to reach one of the `bounds`, which ascend.
pub fn launches_past(launches: &Launches, bounds: &[u64]) -> Vec<Launch> {
    let usual = launches.usual();
    let (width, is_open) =
        (u64::from(usual.workgroup[0]), launches.groups.is_none() && launches.uses.contains(Uses::group(0)));
    let counts = bounds
        .iter()
        .filter(|&&bound| is_open && (2 * width..MOST_INVOCATIONS).contains(&bound))
        .map(|bound| bound / width + 1);
    let mut all: Vec<Launch> = counts.map(|count| Launch { groups: [count as u32, 1, 1], ..usual }).collect();
    all.retain(|launch| launch.all_invocations() <= MOST_INVOCATIONS && launches.allows(launch));
    all.dedup();
    all.truncate(MOST_BOUNDS);
    all
}

/// Launches that give each invocation one word, or two, of an array of `bytes` bytes in workgroup memory. A kernel that does not state
/// its size is written for such a one, and with a smaller one much of the array stays undefined.
pub fn launches_filling(launches: &Launches, bytes: u64) -> Vec<Launch> {
    let (usual, words) = (launches.usual(), (bytes / 4).clamp(2, MOST_FILLING) as u32);
    let (row, side) = (1 << words.ilog2(), 1 << (words.ilog2() / 2));
    let shapes = if launches.uses.contains(Uses::local(1)) {
        [[side, side, 1], [row, 1, 1]]
    } else {
        [[row, 1, 1], [row / 2, 1, 1]]
    };
    let is_open = launches.workgroup.is_none() && launches.uses.contains(Uses::BARRIERS) && words > 8;
    shapes
        .map(|workgroup| Launch { workgroup, ..usual })
        .into_iter()
        .filter(|launch| is_open && launches.allows(launch))
        .collect()
}

/// The launch of round `round`: one that `launches` allows, and that varies what the programs can tell.
pub fn choose_launch(launches: &Launches, round: u32, seed: u64) -> Launch {
    let mut launch = launches.usual();
    if launches.uses.contains(Uses::SUBGROUPS) {
        // Those of real devices come up as often as all the others.
        let sizes: smallvec::SmallVec<[u32; 8]> = launches.subgroup_sizes().collect();
        let wanted = [32, 4, 64, 8, 32, 16, 64, 128, 2, 1][round as usize % 10];
        launch.subgroup = sizes.iter().copied().min_by_key(|size| size.abs_diff(wanted)).unwrap_or(launch.subgroup);
    }
    if !launches.has_workgroups() {
        return launch;
    }
    if launches.workgroup.is_none() && !(launches.uses - Uses::COMPANY).is_empty() {
        let mut sizes = WORKGROUPS[round as usize % WORKGROUPS.len()];
        let is_seen = |axis: usize| axis == 0 || launches.uses.contains(Uses::local(axis as u8));
        sizes = [0, 1, 2].map(|axis| if is_seen(axis) { sizes[axis].min(launches.largest[axis]) } else { 1 });
        if launches.uses.contains(Uses::SUBGROUPS) && round % 3 == 2 {
            sizes = [if round.is_multiple_of(2) { launch.subgroup * 2 } else { launch.subgroup + 3 }, 1, 1];
        }
        if launches.uses.contains(Uses::QUADS) {
            sizes[0] = sizes[0].next_multiple_of(4);
        }
        launch.workgroup =
            if launches.allows(&Launch { workgroup: sizes, ..launch }) { sizes } else { launch.workgroup };
    }
    // Workgroups that cannot tell each other apart race wherever they write, unless that is through atomics.
    let is_seen =
        |&axis: &u8| launches.uses.contains(Uses::group(axis)) || axis == 0 && launches.uses.contains(Uses::COMPANY);
    let seen: smallvec::SmallVec<[u8; 3]> =
        (0..3).filter(is_seen).filter(|&axis| launches.most_groups[usize::from(axis)] > 1).collect();
    if launches.groups.is_none() && round % 2 == 1 && !seen.is_empty() {
        let axis = usize::from(
            seen[(round as usize / 2 + if round > 5 { mix(seed, 1) as usize % 3 } else { 0 }) % seen.len()],
        );
        launch.groups[axis] =
            if launch.invocations() <= 8 && round % 4 == 3 { launches.most_groups[axis].min(3) } else { 2 };
    }
    launch
}
