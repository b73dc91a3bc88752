//! What a page can change.

use actix_web::web::{Data, Json, Path};
use serde::{Deserialize, Serialize};
use trainyard_shared::errors::causes;

use super::{
    View,
    target::{Address, Target},
};
use crate::{
    new_job::{name, words},
    problem::{Kind, Problem},
    rerun::{self, Changes},
    suspend,
};

/// The job that the user was looking at.
#[derive(Deserialize)]
pub struct Meant {
    uid: String,
}

#[derive(Default, Serialize)]
pub struct Done {
    message: String,
    warning: Option<String>,
    created: Option<Address>,
}

type Outcome = Result<Json<Done>, Problem>;

/// The writes that follow name the UID too, so the API server refuses them if the job is replaced in between.
async fn the_one_meant(view: &View, address: &Address, meant: &Meant) -> Result<Target, Problem> {
    let target = Target::fetch(view, address).await?;
    if target.job.uid != meant.uid {
        return Err(Kind::Conflict.because(format!("{} is now another job of the same name; reload", address.name)));
    }
    Ok(target)
}

pub async fn suspend(view: Data<View>, address: Path<Address>, meant: Json<Meant>) -> Outcome {
    set_suspend(the_one_meant(&view, &address, &meant).await?, true).await
}

pub async fn resume(view: Data<View>, address: Path<Address>, meant: Json<Meant>) -> Outcome {
    set_suspend(the_one_meant(&view, &address, &meant).await?, false).await
}

async fn set_suspend(Target { cluster, job, .. }: Target, wanted: bool) -> Outcome {
    let outcome = suspend::apply(&cluster, &job, wanted).await?;
    let warning = suspend::warning(&job).filter(|_| suspend::would_change(&job, wanted));
    Ok(Json(Done { message: format!("{} {outcome}", job.name), warning, created: None }))
}

pub async fn delete(view: Data<View>, address: Path<Address>, meant: Json<Meant>) -> Outcome {
    let Target { cluster, job, .. } = the_one_meant(&view, &address, &meant).await?;
    cluster.delete(&cluster.jobs(), &job.name, &job.uid).await?;
    Ok(Json(Done { message: format!("{} deleted", job.name), ..Done::default() }))
}

/// As the flags of `kubectl trainjob rerun`.
#[derive(Deserialize)]
pub struct Rerun {
    #[serde(flatten)]
    meant: Meant,
    name: Option<String>,
    #[serde(default)]
    env: Vec<String>,
    args: Option<Vec<String>>,
}

impl Rerun {
    fn changes(self) -> Result<Changes, Problem> {
        let invalid = |field: &str, rule: &str| Kind::Invalid.because(format!("{field}: {rule}"));
        let variables = self.env.iter().map(|text| words::variable(text).map_err(|rule| invalid("env", rule)));
        Ok(Changes {
            new_name: self.name.as_deref().map(name::chosen).transpose().map_err(|rule| invalid("name", rule))?,
            variables: variables.collect::<Result<_, _>>()?,
            no_args: self.args.as_ref().is_some_and(Vec::is_empty),
            arguments: self.args.unwrap_or_default(),
            ..Changes::default()
        })
    }
}

pub async fn rerun(view: Data<View>, address: Path<Address>, asked: Json<Rerun>) -> Outcome {
    let Target { cluster, object, job } = the_one_meant(&view, &address, &asked.meant).await?;
    let changes = asked.into_inner().changes()?;
    let new = rerun::copy_of(&object, &changes).map_err(|error| Kind::Invalid.because(causes(&error)))?;
    let created = cluster.create(&cluster.jobs(), &new).await?;
    let name = created["metadata"]["name"].as_str().unwrap_or_default().to_owned();
    let doubt = rerun::doubt_about_arguments(&object).filter(|_| !changes.arguments.is_empty());
    Ok(Json(Done {
        message: format!("{name} created"),
        warning: doubt.map(|doubt| format!("{}'s {doubt}", job.name)),
        created: Some(Address { namespace: job.namespace, name }),
    }))
}
