package api

func (s *service) addUsageRoute(*router) {}
