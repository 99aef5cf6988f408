//! Whose turn it is: time goes by shares, and more of it to subjects that still yield new findings.

use std::time::Duration;

use passproof_record::{Standing, SubjectRecord};

/// A subject that has just had a new finding gets this many times its share. That fades as it goes on without one.
const MOST_FAVOUR: f64 = 4.0;

pub(super) struct Schedule(Vec<Account>);

struct Account {
    share: f64,
    /// The seconds of its turns, each divided by what it was entitled to then.
    used: f64,
}

impl Schedule {
    pub fn new(shares: impl IntoIterator<Item = f64>) -> Schedule {
        Schedule(shares.into_iter().map(|share| Account { share, used: 0.0 }).collect())
    }

    /// The one that is furthest behind, of those that have work left.
    pub fn next(&self, has_work: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.0.len()).filter(|&index| has_work(index)).min_by(|&a, &b| self.0[a].used.total_cmp(&self.0[b].used))
    }

    /// Enters a turn, after which the subject's record was `record`.
    pub fn charge(&mut self, index: usize, turn: Duration, record: &SubjectRecord) {
        let news = record.findings.iter().filter(|sighting| sighting.standing == Standing::New);
        let latest = news.map(|sighting| sighting.first_seconds).fold(0.0, f64::max);
        let freshness = if latest > 0.0 { (latest / record.seconds).min(1.0) } else { 0.0 };
        let account = &mut self.0[index];
        account.used += turn.as_secs_f64() / (account.share * (1.0 + (MOST_FAVOUR - 1.0) * freshness));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 600 turns each subject gets, if the first always has a fresh finding of this standing.
    fn turns(shares: [f64; 2], standing: &str) -> [u32; 2] {
        let fruitful = serde_json::json!({"seconds": 9.0, "findings": [{
            "verdict": "crash", "signature": "", "standing": standing, "reason": "", "count": 1, "module": "",
            "instructions": 1, "first_case": 0, "first_seconds": 9.0, "reduced": true, "flaky": false}]});
        let records = [serde_json::from_value(fruitful).unwrap(), SubjectRecord::default()];
        let (mut schedule, mut turns) = (Schedule::new(shares), [0; 2]);
        for _ in 0..600 {
            let next = schedule.next(|_| true).unwrap();
            schedule.charge(next, Duration::from_secs(1), &records[next]);
            turns[next] += 1;
        }
        turns
    }

    #[test]
    fn time_goes_by_shares_and_to_what_yields_news() {
        assert_eq!(turns([1.0, 2.0], "known"), [200, 400]);
        assert_eq!(turns([1.0, 2.0], "new"), [400, 200]);
    }
}
