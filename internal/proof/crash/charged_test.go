package crash

import "github.com/penstock/penstock"

func charged(*penstock.DB) int { return 0 }
