use serde_json::json;

use super::*;

fn of_trainer(trainer: Value) -> Variables {
    Variables::of(&json!({"spec": {"trainer": trainer}}))
}

fn of_variable(name: &str, value: &str) -> Variables {
    of_trainer(json!({"env": [{"name": name, "value": value}]}))
}

#[test]
fn a_secret_flags_value_is_hidden_however_it_is_passed() {
    for trainer in [
        json!({"args": ["--api-key", "swordfish", "--model", "resnet-50"]}),
        json!({"args": ["--api-key=swordfish", "--model=resnet-50"]}),
        json!({"args": ["hub.token=swordfish"]}),
        json!({"command": ["train", "--api-key"], "args": ["swordfish"]}),
        json!({"command": ["sh", "-c", "train --model resnet-50 --fast --api-key \\\n 'swordfish'; sync"]}),
        json!({"command": ["sh", "-c", "train --api-key=swordfish --model=resnet-50"]}),
    ] {
        assert_eq!(of_trainer(trainer.clone()).hide_in("resnet-50: swordfish?"), "resnet-50: (hidden)?", "{trainer}");
    }
}

#[test]
fn a_value_is_hidden_as_the_container_gets_it_too() {
    assert_eq!(of_variable("PASSWORD", "sword$$$fish").hide_in("sword$$fish sword$$$fish"), "(hidden) (hidden)");
    assert_eq!(of_variable("PASSWORD", "$$(swordfish)").hide_in("got $(swordfish)"), "got (hidden)");
}

#[test]
fn a_value_of_several_lines_is_hidden_line_by_line() {
    assert_eq!(of_variable("TOKEN", "first-half\r\nsecond-half\n").hide_in("> second-half"), "> (hidden)");
    let key = of_variable("IDENTITY", "-----BEGIN PRIVATE KEY-----\nbm90IGEga2V5\n-----END PRIVATE KEY-----");
    assert_eq!(key.hide_in("bm90IGEga2V5"), "(hidden)");
    let settings = of_variable("CONFIG", "epochs: 100\npassword: swordfish");
    assert_eq!(settings.hide_in("epochs: 100, password: swordfish"), "epochs: 100, (hidden)");
}

#[test]
fn a_plain_word_under_a_mere_key_stays() {
    for (name, value, shown) in [
        ("METRIC_KEY", "eval_loss", "eval_loss"),
        ("CACHE_KEY", "llama-7b", "llama-7b"),
        ("WANDB_KEY", "0f3a9c41d27be856", HIDDEN),
        ("API_KEY", "swordfish", HIDDEN),
        ("SECRET_KEY", "swordfish", HIDDEN),
    ] {
        assert_eq!(of_variable(name, value).hide_in(value), shown, "{name}");
    }
}

#[test]
fn names_stay_whole() {
    let answer = |it: &str| {
        let pod = json!({"name": "postgres-node-0", "containers": ["postgres"], "detail": it});
        json!({"pods": [pod], "kept": [{"pod": "postgres-node-0", "log": it, "traceback": it, "stacks": it}]})
    };
    let mut shown = answer("postgres");
    of_variable("PGPASSWORD", "postgres").hide_within(&mut shown);
    assert_eq!(shown, answer(HIDDEN));
}

#[test]
fn a_secret_within_a_script_or_an_address_is_hidden() {
    let token = format!("hf_{}", "a".repeat(34));
    for (holder, secret) in [
        (format!("import os\nlogin('{token}')"), token.as_str()),
        ("login(token='swordfish')".into(), "swordfish"),
        ("export HF_TOKEN=swordfish && train".into(), "swordfish"),
        ("https://store/data?sv=1&sig=swordfish%2B&se=2".into(), "swordfish%2B"),
        ("postgres://me:swordfish@db/runs".into(), "swordfish"),
    ] {
        for spec in [
            json!({"trainer": {"command": ["sh", "-c", holder]}}),
            json!({"trainer": {"env": [{"name": "SETUP", "value": holder}]}}),
            json!({"initializer": {"model": {"storageUri": holder}}}),
        ] {
            let (job, message) = (json!({"spec": spec}), format!("training with {secret} failed"));
            assert_eq!(Variables::of(&job).hide_in(&message), "training with (hidden) failed", "{job}");
            assert_eq!(Variables::hide_once(&job, &message), "training with (hidden) failed", "{job}");
        }
    }
}
