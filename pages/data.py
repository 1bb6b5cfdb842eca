"""Bring a cohort or a score's weights into PRSight, see its runs, or open another study."""

from prsight.errors import PRSightError
from prsight.ui import importer, kit
from prsight.ui.importer_files import remove_abandoned_uploads
from prsight.ui.runs import run_list

FORMS = {
    "cohort": ("Cohort", "Give visits, genotypes or both. Nothing leaves this server.", importer.cohort_form),
    "weights": ("Weights", "Score the open study with published weights.", importer.weights_form),
    "runs": ("Scores and runs", "All that the open study has scored, trained and compared.", run_list),
    "studies": ("Studies", "The studies on this server.", importer.study_list),
}

scope = kit.open_page("Import data", private=True)
remove_abandoned_uploads()
_, purpose, form = FORMS[kit.sections({name: title for name, (title, _, _) in FORMS.items()})]
kit.text(purpose)
try:
    form(scope)
except PRSightError as error:
    kit.problem(str(error))
