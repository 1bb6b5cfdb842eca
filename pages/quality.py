from prsight.ui import kit

kit.open_page("quality")
