package api

func (s *service) addAuditRoute(*router) {}
