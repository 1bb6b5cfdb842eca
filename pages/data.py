"""Bring a cohort or a score's weights into PRSight, or open another study."""

from prsight.errors import PRSightError
from prsight.ui import importer, kit
from prsight.ui.importer_files import remove_abandoned_uploads

FORMS = {
    "cohort": ("Cohort", "Give visits, genotypes or both. Nothing leaves this server.", importer.cohort_form),
    "weights": ("Weights", "Score the open study with published weights.", importer.weights_form),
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
