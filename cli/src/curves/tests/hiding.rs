use trainyard_shared::names::annotation::LAST_APPLIED;

use super::*;
use crate::curves::secrets::{hide, is_secret};

#[test]
fn a_name_can_tell_a_secret() {
    for name in ["HF_TOKEN", "WANDB_API_KEY", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "--hub-token", "apiKey", "DB_PASS"]
    {
        assert!(is_secret(name, "swordfish"), "{name}");
    }
    for name in ["LR", "MAX_TOKENS", "--max-token", "TOKENIZER", "--pad_token", "TOKEN_FILE", "SECRET_NAME", "MONKEY"] {
        assert!(!is_secret(name, "swordfish"), "{name}");
    }
    assert!(!is_secret("--use_auth_token", "True") && !is_secret("--token", "$(HF_TOKEN)"));
}

#[test]
fn a_value_can_tell_a_secret() {
    let tail = "a".repeat(30);
    for value in [
        &format!("hf_{tail}"),
        &format!("sk-proj-{tail}"),
        "postgres://me:swordfish@db/runs",
        "https://store/data?sv=1&sig=swordfish",
        "export HF_TOKEN=swordfish && python train.py",
        "python train.py --password swordfish",
        "os.environ['HF_TOKEN'] = 'swordfish'",
        "AccountName=me;AccountKey=abc==;EndpointSuffix=example.com",
        "connect('AccountName=me;AccountKey=abc==')",
        "export API_KEY=abc== && run",
        "export API_KEY=a=b:c~d && run",
        "run --env=API_KEY=abc==",
        "run --env API_KEY=abc",
        "db:\n  password: x\n  port: 5432",
        "users:\r\n- api_key: swordfish # ours\r\n",
        "train(**{'lr': 0.1, 'api_key': 'swordfish'})",
    ] {
        assert!(is_secret("", value), "{value}");
    }
    for value in ["hf://org/model", "http://host:80/a@b", "login(token=os.environ['HF_TOKEN'])", "sorted(a, key=len)"] {
        assert!(!is_secret("", value), "{value}");
    }
}

#[test]
fn code_and_settings_that_only_name_a_secret_hold_none() {
    for value in ["if token==last :", "  token: str", "  token: str,", "password: ${PASSWORD}", "auth:\n  user: me"] {
        assert!(!is_secret("", value), "{value}");
    }
}

#[test]
fn yaml_in_a_variable_loses_only_the_secrets_line() {
    let mut variable = json!({"name": "CONFIG", "value": "db:\n  password: x\n  port: 5432"});
    assert_eq!((hide(&mut variable), &variable["value"]), (1, &json!("db:\n(hidden)\n  port: 5432")));
}

#[test]
fn a_manifest_loses_its_secrets_and_nothing_else() {
    let manifest = |it: &str, line: &str| {
        let spec = json!({"trainer": {
            "env": [{"name": "HF_TOKEN", "value": it}, {"name": "LR", "value": "0.1"}],
            "args": ["--token", it, format!("--password={it}"), "--use-auth-token", "--lr=2"],
            "command": [format!("import os\n{line}\ntrain()")],
        }});
        let copy = json!({"spec": spec}).to_string();
        let annotations = json!({LAST_APPLIED: copy, "example.com/api-key": it, "auth.example.com/team": "vision"});
        json!({"metadata": {"annotations": annotations}, "spec": spec})
    };
    let mut shown = manifest("swordfish", "login(token='swordfish')");
    assert_eq!(hide(&mut shown), 9);
    assert_eq!(shown, manifest("(hidden)", "(hidden)"));
}
