"""Admission policies that get in the servers' way."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness.kube import Kube


@contextmanager
def refusing_the_gateways_writes(kube: Kube, job: str) -> Iterator[None]:
    """It takes the API server a moment to enforce it."""
    name = f"{kube.namespace}-{job}"
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["trainjobs/status"]}
    is_refused = f"request.namespace + '-' + request.name == '{name}' && request.userInfo.username == 'gateway'"
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": f"!({is_refused})"}]}
    binding = {"policyName": name, "validationActions": ["Deny"]}
    with ExitStack() as stack:
        for kind, spec in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)]:
            kube.create({"kind": kind, "metadata": {"name": name}, "spec": spec})
            stack.callback(kube.delete, kind, name)
        yield
