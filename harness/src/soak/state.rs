//! What a soak keeps in its folder, to resume a night and to begin the next.

use std::hash::BuildHasher;
use std::path::Path;

use passproof_record::{SubjectRecord, files};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::Job;
use super::earlier::Earlier;
use crate::campaign::{Campaign, Checkpoint, Context, Plan};
use crate::error::Result;
use crate::subject::Subject;

const FILE: &str = "soak.json";
/// Users count their seeds up from small numbers, and the nights of one must not run into the next.
const SEEDS_PER_NIGHT: u64 = 1 << 16;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    /// How many nights the folder had before this one.
    night: u64,
    pub complete: bool,
    pub seconds: f64,
    campaigns: Vec<Saved>,
    pub earlier: Earlier,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// See [`fingerprint`].
    plan: u64,
    seed: u64,
    checkpoint: Checkpoint,
    record: SubjectRecord,
}

impl State {
    /// The state to go on from, with one campaign for each of `jobs`.
    pub fn open(jobs: &[Job], context: Context) -> Result<State> {
        let fresh = |Job { plan, .. }: &Job| Saved {
            plan: fingerprint(plan),
            seed: plan.seed,
            checkpoint: Checkpoint::default(),
            record: plan.empty_record(),
        };
        let (path, mut campaigns) = (context.folder.path().join(FILE), jobs.iter().map(fresh).collect::<Vec<_>>());
        if !path.exists() {
            return Ok(State { campaigns, ..State::default() });
        }
        let mut last = State::load(&path)?;
        if !last.complete {
            let identity = |saved: &Saved| (saved.plan, saved.seed);
            if last.campaigns.iter().map(identity).eq(campaigns.iter().map(identity)) {
                return Ok(last);
            }
            context
                .watcher
                .warn("the unfinished soak in the folder had other settings; only its findings and corpus go on");
        }
        last.earlier.end_night(last.campaigns.iter().map(|saved| &saved.record));
        // A fixed number of cases stands for the same cases every time.
        for (campaign, _) in campaigns.iter_mut().zip(jobs).filter(|(_, job)| job.plan.cases.is_none()) {
            // Settings may have changed, and what a tool does with which cases has not.
            let same_plan = last.campaigns.iter().position(|saved| saved.plan == campaign.plan);
            let namesake = || last.campaigns.iter().position(|saved| saved.record.name == campaign.record.name);
            if let Some(index) = same_plan.or_else(namesake) {
                campaign.checkpoint = last.campaigns[index].checkpoint.clone().sequel();
            }
        }
        Ok(State { night: last.night + 1, campaigns, earlier: last.earlier, ..State::default() })
    }

    /// Of a checkpoint in format version 1 only the corpus goes on, and its findings are in the record beside it.
    fn load(path: &Path) -> Result<State> {
        let mut json: Value = files::load_json(path)?;
        if json["format_version"] == 1 {
            for saved in json["campaigns"].as_array_mut().into_iter().flatten().filter(|saved| saved.is_object()) {
                saved["checkpoint"] = json!({"feedback": saved["checkpoint"]["guide"]});
            }
        }
        Ok(serde_json::from_value(json)
            .map_err(|cause| passproof_record::Error::Json { path: path.to_owned(), cause })?)
    }

    pub fn campaigns<'a>(&self, jobs: &[Job], context: Context<'a>) -> Vec<Campaign<'a>> {
        let resume = |(Job { plan, .. }, saved): (&Job, &Saved)| {
            let night = if plan.cases.is_none() { self.night } else { 0 };
            let seed = plan.seed.wrapping_add(night * SEEDS_PER_NIGHT);
            Campaign::new(Plan { seed, ..plan.clone() }, context, saved.checkpoint.clone())
        };
        jobs.iter().zip(&self.campaigns).map(resume).collect()
    }

    pub fn save(&mut self, campaigns: &[Campaign], context: Context) -> Result<()> {
        for (saved, campaign) in self.campaigns.iter_mut().zip(campaigns) {
            (saved.checkpoint, saved.record) = (campaign.checkpoint().clone(), campaign.record());
        }
        Ok(context.folder.save(FILE, self)?)
    }
}

/// A hash of all of a plan but its seed. A checkpoint means nothing under a plan with another one.
fn fingerprint(plan: &Plan) -> u64 {
    let flags = plan.subject.as_ref().map(Subject::spec).unwrap_or_default().flags();
    let corpus: Vec<_> = plan.corpus.iter().map(|it| FxBuildHasher.hash_one(passproof_formats::write(it))).collect();
    let rest = format!("{:?}", Plan { seed: 0, corpus: Default::default(), ..plan.clone() });
    FxBuildHasher.hash_one((flags, corpus, rest))
}
