"""Rules for the kinds that run pods."""

import re

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field
from manifest_fixups.kube._validate.forms import Form
from manifest_fixups.kube._validate.rules import pods, volumes

_MONTHS = ["", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_FIELDS: tuple[tuple[int, int, list[str]], ...] = (
    (0, 59, []),
    (0, 23, []),
    (1, 31, []),
    (1, 12, _MONTHS),
    (0, 6, _DAYS),
)
_WORD = r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every [-+]?([0-9.]+[nuµmsh]s?)+)"
_RANGE = r"(?:[*?](?:-\w*)?|(\w{1,9})(?:-(\w{1,9}))?)(?:/0*[1-9][0-9]*)?"


def _is_schedule(text: str) -> bool:
    if text.startswith("@"):
        return bool(re.fullmatch(_WORD, text))
    fields = text.split()
    return len(fields) == len(_FIELDS) and all(
        _is_range(part, *limits)
        for field, limits in zip(fields, _FIELDS, strict=True)
        for part in filter(None, field.split(","))
    )


def _is_range(text: str, least: int, most: int, names: list[str]) -> bool:
    if not (found := re.fullmatch(_RANGE, text.lower(), re.ASCII)):
        return False
    ends = [
        names.index(end) if end in names else int(end) if end.isdigit() else -1
        for end in filter(None, found.groups())
    ]
    return [least, *ends, most] == sorted([least, *ends, most])


def _is_time_zone(text: str) -> bool:
    import zoneinfo

    # A machine without the database of zones cannot judge.
    zones = zoneinfo.available_timezones() if text != "UTC" else set()
    # Some systems leave out the older names, such as Japan, which all have one of these shapes.
    is_alias = re.fullmatch(
        r"[A-Z][-+A-Za-z0-9]*|(US|Canada|Etc|Brazil|Chile|Mexico)/[A-Z]\S+", text
    )
    return text != "Local" and (
        not zones or text in zones or bool(is_alias and "Japan" not in zones)
    )


SCHEDULE = Form(
    _is_schedule, "five cron fields such as '30 2 * * 1-5', or a word such as @daily, with no zone"
)
TIME_ZONE = Form(_is_time_zone, "a time zone such as Europe/Paris")


def pod(body: Field) -> None:
    pods.pod_spec(body["spec"])
    for container in (*body["spec"]["containers"], *body["spec"]["initContainers"]):
        container["image"].fits(_TRIMMED)


_TRIMMED = forms.Form(lambda text: text == text.strip(), "free of blanks at its ends")


def pod_template(body: Field) -> None:
    pods.pod_spec(body["template"]["spec"])


def replica_set(body: Field, claims: tuple[object, ...] = ()) -> None:
    spec = body["spec"].required()
    for field in spec.given("replicas", "minReadySeconds"):
        field.between(0)
    if body["kind"].value != "ReplicationController":
        selector = spec["selector"]
        common.label_selector(selector)
        if selector and not any(entry.value for entry in selector.entries()):
            selector.fail("must select by at least one label")
    template = spec["template"]["spec"]
    pods.pod_spec(template, claims)
    template["restartPolicy"].one_of("Always")
    template["activeDeadlineSeconds"].forbidden(f"in a {body['kind'].value}")


def deployment(body: Field) -> None:
    replica_set(body)
    spec, strategy = body["spec"], body["spec"]["strategy"]
    spec["revisionHistoryLimit"].between(0)
    deadline = spec["progressDeadlineSeconds"]
    if (600 if deadline.number is None else deadline.number) <= (
        spec["minReadySeconds"].number or 0
    ):
        deadline.fail("must be greater than minReadySeconds")
    if strategy["type"].value == "Recreate":
        strategy["rollingUpdate"].forbidden("when type is Recreate")
    rolling = strategy["rollingUpdate"]
    surge = common.count_or_percent(rolling["maxSurge"], up_to_100=False)
    if common.count_or_percent(rolling["maxUnavailable"]) == surge == 0:
        rolling["maxUnavailable"].fail("may not be 0 when maxSurge is 0")


def daemon_set(body: Field) -> None:
    replica_set(body)
    body["spec"]["revisionHistoryLimit"].between(0)
    strategy = body["spec"]["updateStrategy"]
    if strategy["type"].value == "OnDelete" or not (rolling := strategy["rollingUpdate"]):
        return
    surge, gone = rolling["maxSurge"], rolling["maxUnavailable"]
    amounts = (
        common.count_or_percent(surge) if surge else 0,
        common.count_or_percent(gone) if gone else 1,
    )
    if None not in amounts and amounts.count(0) != 1:
        rolling.fail("must have exactly one of maxSurge and maxUnavailable above 0")


def stateful_set(body: Field) -> None:
    spec, strategy = body["spec"], body["spec"]["updateStrategy"]
    claims = spec["volumeClaimTemplates"]
    replica_set(body, tuple(claim["metadata"]["name"].value for claim in claims))
    for field in claims:
        field["metadata"]["name"].required().fits(forms.DNS_LABEL)
        volumes.claim_spec(field["spec"])
    spec["serviceName"].fits(forms.DNS_LABEL)
    spec["ordinals"]["start"].between(0)
    for setting in spec["persistentVolumeClaimRetentionPolicy"].given("whenDeleted", "whenScaled"):
        setting.one_of("Retain", "Delete")
    sort = strategy["type"].one_of("OnDelete", "RollingUpdate", "Recreate")
    if sort.needs_gate("StatefulSetRecreateStrategy", "Recreate").value in ("OnDelete", "Recreate"):
        strategy["rollingUpdate"].forbidden(f"when type is {sort.value}")
    strategy["rollingUpdate"]["partition"].between(0)


def job(body: Field) -> None:
    _job_spec(body["spec"])
    if body["spec"]["manualSelector"].value is True:
        body["spec"]["selector"].required("beside manualSelector")
    mode = body["spec"]["completionMode"]
    if mode.value == "Indexed" and "." in (body["metadata"]["name"].text or ""):
        mode.fail("cannot be Indexed in a Job whose name has a dot")


def cron_job(body: Field) -> None:
    spec = body["spec"]
    spec["schedule"].required().fits(SCHEDULE)
    spec["timeZone"].fits(TIME_ZONE, even_empty=True)
    limits = ("startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
    for field in spec.given(*limits):
        field.between(0)
    _job_spec(own := spec["jobTemplate"]["spec"])
    own["selector"].forbidden("in a CronJob")
    if own["manualSelector"].value is True:
        own["manualSelector"].forbidden("in a CronJob")
    # A Job gets one completion by default, and a template of one gets none.
    if own["completionMode"].value == "Indexed":
        own["completions"].required("when completionMode is Indexed")


def _job_spec(spec: Field) -> None:
    counts = ("parallelism", "completions", "activeDeadlineSeconds", "ttlSecondsAfterFinished")
    for field in spec.given(*counts, "backoffLimit", "backoffLimitPerIndex", "maxFailedIndexes"):
        field.between(0)
    template, mode = spec["template"]["spec"], spec["completionMode"]
    pods.pod_spec(template)
    restart = template["restartPolicy"].required("in a Job").one_of("OnFailure", "Never")
    mode.one_of("NonIndexed", "Indexed", even_empty=True)
    if mode.value == "Indexed" and spec["parallelism"]:
        spec["completions"].required("when completionMode is Indexed")
    if mode.value != "Indexed" and not mode.is_unknown:
        for setting in spec.given("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"):
            setting.forbidden("unless completionMode is Indexed")
    if spec["maxFailedIndexes"]:
        spec["backoffLimitPerIndex"].required("beside maxFailedIndexes")
    spec["managedBy"].fits(forms.PREFIXED_PATH)
    if spec["podFailurePolicy"]:
        restart.one_of("Never")
        spec["podReplacementPolicy"].one_of("Failed")
    for rule in spec["podFailurePolicy"]["rules"]:
        rule.exactly_one("onExitCodes", "onPodConditions")
        for codes in rule.given("onExitCodes"):
            codes["values"].required().unique()
            name = codes["containerName"]
            lists = template["containers"], template["initContainers"]
            if name.text and not any(name.text in listed.names() for listed in lists):
                name.fail("names no container of the pod")
        for condition in rule["onPodConditions"]:
            condition["type"].fits(forms.LABEL_KEY)
            condition["status"].one_of("True", "False", "Unknown")
