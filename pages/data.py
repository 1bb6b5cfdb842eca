"""Bring a cohort or a score's weights into PRSight, look after a study, or open another."""

from prsight.errors import PRSightError
from prsight.ui import importer, kit, upkeep
from prsight.ui.importer_files import remove_abandoned_uploads
from prsight.ui.runs import run_list

FORMS = {
    "cohort": ("Cohort", "Give visits, genotypes or both. Nothing leaves this server.", importer.cohort_form),
    "weights": ("Weights", "Score the open study with published weights.", importer.weights_form),
    "runs": ("Scores and runs", "All that the open study has scored, trained and compared.", run_list),
    "tables": ("Tables", "The phenotype tables in the open study.", upkeep.table_list),
    "withdrawal": ("Withdrawal", "Erase people from the open study.", upkeep.withdrawal_form),
    "check": ("Check", "Verify every file that the open study stores.", upkeep.check_form),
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
