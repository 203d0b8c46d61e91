from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.helmsman.dsf import readings


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for written, span in dsf.substitutions.malformed_parameters:
            message = f"`{written}` is not read as an SSM parameter"
            remedy = "Write `{{ssm: PATH}}` or `{{ssm: PATH~true}}`, with exactly one space after the colon."
            yield Problem("unsubstituted-variable", message, span, remedy=remedy)
        for left in dsf.substitutions.left_in_manifests:
            flag = "--subst-env-values" if left.is_variable else "--subst-ssm-values"
            reason = "because only a .yaml or .yml hook is substituted"
            if left.is_in_yaml:
                reason = f"unless Helmsman is run with `{flag}`"
            message = f"`{left.written}` reaches the cluster as written {reason}"
            remedy = f"Use a YAML manifest and pass `{flag}`, and list it in the `flags` of a [[bundle]] table."
            yield Problem("unsubstituted-variable", message, left.span, remedy=remedy)
        for span in dsf.substitutions.encrypted_in_manifests:
            message = "this eyaml value reaches the cluster encrypted: despite the guide, hooks are never decrypted"
            remedy = "Move the value to a `secretsFile`, or read it from a Secret."
            yield Problem("unsubstituted-variable", message, span, remedy=remedy)
