//! A long run of many subjects, which can be killed at any moment and started again.
//!
//! Campaigns take turns, and the state is saved after each. A run that came to its end is a night: the next one in the
//! same folder has other seeds, and starts from its corpus and findings.

mod config;
mod disk;
mod earlier;
mod schedule;
mod state;

use std::time::{Duration, Instant};

use passproof_record::{Record, Shard};

pub use self::config::Config;
use self::config::Job;
use self::schedule::Schedule;
use self::state::State;
use crate::campaign::{Campaign, Context};
use crate::error::{Error, Result};
use crate::fuzz::GRACE;
use crate::interrupt;
use crate::known::replay_known;

const LONGEST_TURN: Duration = Duration::from_secs(2);
/// In a short soak, turns are so short that each campaign gets this many.
const FEWEST_TURNS: u32 = 8;

struct Soak<'a> {
    config: &'a Config,
    context: Context<'a>,
    campaigns: Vec<Campaign<'a>>,
    state: State,
    /// What the record has besides its subjects.
    outline: Record,
    last_saved: Instant,
}

/// Goes on from what is in the context's folder, until the time or the cases are used up or it is interrupted.
pub fn run(config: &Config, context: Context) -> Result<Record> {
    let (started, jobs) = (Instant::now(), config.jobs(context.watcher)?);
    let tested = Vec::from_iter(jobs.iter().map(|job| job.plan.tested()));
    let (known, fixed) = replay_known(context.known, &tested)?;
    let context = Context { known: &known, ..context };
    let state = State::open(&jobs, context)?;
    let campaigns = state.campaigns(&jobs, context);
    let shard = Some(config.shard).filter(|&shard| shard != Shard::WHOLE);
    let outline = Record { shard, fixed, ..Record::new() };
    let mut soak = Soak { config, context, campaigns, state, outline, last_saved: started };
    soak.save()?;
    match soak.state.earlier.replay(&jobs, context) {
        Err(Error::Interrupted) => return soak.save(),
        replayed => replayed?,
    }
    soak.save()?;
    soak.take_turns(&jobs, config.time())?;
    soak.save()
}

impl Soak<'_> {
    fn take_turns(&mut self, jobs: &[Job], time: Option<Duration>) -> Result<()> {
        let end = time.and_then(|time| Instant::now().checked_add(time));
        let turn = time.map_or(LONGEST_TURN, |time| LONGEST_TURN.min(time / FEWEST_TURNS / jobs.len() as u32));
        self.campaigns.iter_mut().for_each(|campaign| campaign.cutoff = end.map(|end| end + GRACE));
        let (mut schedule, is_counted) = (Schedule::new(jobs.iter().map(|job| job.share)), self.config.cases.is_some());
        while let Some(next) = schedule.next(|index| !self.campaigns[index].is_done())
            && !interrupt::requested()
            && end.is_none_or(|end| Instant::now() < end)
        {
            let (began, campaign) = (Instant::now(), &mut self.campaigns[next]);
            // A pause can split the cases that a tool gets at once. So that a fixed number of cases always gives the
            // same result, its turns are whole rounds.
            let pause = (!is_counted).then_some(began + turn).into_iter().chain(end).min();
            let worked = campaign.advance(pause);
            schedule.charge(next, began.elapsed(), &campaign.record());
            let saved = self.save();
            disk::bound(self.config.max_disk, &mut self.state.earlier, &worked.and(saved)?, self.context)?;
        }
        if is_counted {
            jobs.iter()
                .filter_map(|job| job.plan.subject.as_ref())
                .try_for_each(|subject| subject.health().map(drop))?;
            self.state.complete = self.campaigns.iter().all(Campaign::is_done);
        } else {
            self.campaigns.iter_mut().try_for_each(Campaign::wind_up)?;
            self.state.complete = !interrupt::requested();
        }
        Ok(())
    }

    /// The state goes first: the record can be made again from it.
    fn save(&mut self) -> Result<Record> {
        self.state.seconds += std::mem::replace(&mut self.last_saved, Instant::now()).elapsed().as_secs_f64();
        self.state.save(&self.campaigns, self.context)?;
        let mut record = Record { seconds: self.state.seconds, complete: self.state.complete, ..self.outline.clone() };
        self.campaigns.iter().for_each(|campaign| record.add(campaign.record()));
        self.state.earlier.add_to(&mut record);
        self.context.folder.save_record(&record)?;
        Ok(record)
    }
}
