//! Which of a step's sites to try next.
//!
//! Sites are taken from the front. All are tried first. A group that fails is halved until the site that must stay is
//! found, which takes one test for each halving. What a fault needs tends to stand together, so the search goes on from
//! there with a single site, and with ever larger groups while they succeed.

use std::ops::Range;

const GROWTH: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    start: usize,
    len: usize,
    /// Removing all sites up to here has failed.
    failed_end: Option<usize>,
    total: usize,
}

impl Cursor {
    pub fn over(total: usize) -> Cursor {
        Cursor { start: 0, len: total, failed_end: None, total }
    }

    pub fn group(&self) -> Option<Range<usize>> {
        (self.start < self.total).then(|| self.start..self.total.min(self.start + self.len))
    }

    pub fn after_failure(self) -> Cursor {
        self.bisecting(self.total.min(self.start + self.len))
    }

    /// `remains` tells which of the later sites are still there. The new cursor counts only those.
    pub fn after_success(self, remains: impl Fn(usize) -> bool) -> Cursor {
        let count = |end: usize| (self.start + self.len..end).filter(|&site| remains(site)).count();
        let next = Cursor { start: 0, len: self.len * GROWTH, failed_end: None, total: count(self.total) };
        self.failed_end.map(count).filter(|&end| end > 0).map_or(next, |end| next.bisecting(end))
    }

    fn bisecting(self, end: usize) -> Cursor {
        match end - self.start {
            1 => Cursor { start: end, len: 1, failed_end: None, ..self },
            suspects => Cursor { len: suspects / 2, failed_end: Some(end), ..self },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Cursor;

    /// The sites that stay, and the number of tests.
    fn search(total: usize, needed: &[usize]) -> (Vec<usize>, usize) {
        let (mut sites, mut stay): (Vec<_>, Vec<_>) = ((0..total).collect(), Vec::new());
        let (mut cursor, mut tests) = (Cursor::over(total), 0);
        while let Some(group) = cursor.group() {
            tests += 1;
            if sites[group.clone()].iter().any(|site| needed.contains(site)) {
                cursor = cursor.after_failure();
            } else {
                stay.extend(sites.drain(..group.end).take(group.start));
                cursor = cursor.after_success(|_| true);
            }
        }
        ([stay, sites].concat(), tests)
    }

    #[test]
    fn exactly_the_needed_sites_stay() {
        for set in 0..1 << 9 {
            let needed: Vec<_> = (0..9).filter(|site| set >> site & 1 == 1).collect();
            assert_eq!(search(9, &needed).0, needed);
        }
    }

    #[test]
    fn one_site_among_many_takes_few_tests() {
        assert!((0..1000).all(|needed| search(1000, &[needed]).1 <= 17));
    }
}
