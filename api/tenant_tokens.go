package api

// tenantTokenService serves the named tokens of tenants.
type tenantTokenService struct{ *service }

func (s *tenantTokenService) addRoutes(*router) {}
