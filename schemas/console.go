package schemas

// ConsoleConfig says where the console is, and who may use it and the API.
type ConsoleConfig struct {
	// ExternalURL is where people reach the console, such as https://unstick.example.com. It has no path.
	// Cards and tickets link to an incident's page when it is set.
	ExternalURL string `json:"externalURL,omitempty"`
	// Token lets whoever presents it look, and change nothing. It has 16 characters or more; an empty one is an error.
	Token string `json:"token,omitempty"`
	// TokenFile names a file that holds the token.
	TokenFile string `json:"tokenFile,omitempty"`
	// Tokens are for programs, each with a name and a role.
	Tokens       []NamedToken `json:"tokens,omitempty"`
	OIDC         OIDC         `json:"oidc,omitzero"`
	TrustedProxy TrustedProxy `json:"trustedProxy,omitzero"`
	Roles        RoleMembers  `json:"roles,omitzero"`
	// SignInLasts is how long a sign-in lasts, from 5m to 168h. Default: 12h, or 168h with the shared token.
	SignInLasts *Duration `json:"signInLasts,omitempty"`
	TLS         ServerTLS `json:"tls,omitzero"`
}

// NamedToken lets a program in under a name.
type NamedToken struct {
	// Name is what the audit trail calls it. A list of approvers names it as token:NAME.
	Name string `json:"name"`
	// Token has 16 characters or more.
	Token string `json:"token,omitempty"`
	// TokenFile names a file that holds the token.
	TokenFile string `json:"tokenFile,omitempty"`
	// Role is viewer, responder or admin. Default: viewer.
	Role Role `json:"role,omitempty" jsonschema:"enum=viewer,enum=responder,enum=admin"`
}

// OIDC is the OpenID Connect provider that people sign in with.
type OIDC struct {
	// Issuer is the provider's address, exactly as its tokens give it.
	Issuer string `json:"issuer"`
	// ClientID is the provider's name for unstick.
	ClientID string `json:"clientID"`
	// ClientSecret is left out only for a client that the provider knows as public.
	ClientSecret string `json:"clientSecret,omitempty"`
	// ClientSecretFile names a file that holds the secret.
	ClientSecretFile string `json:"clientSecretFile,omitempty"`
	// Scopes are asked for beside openid. Default: those of profile, email and groups that the provider offers.
	Scopes []string `json:"scopes,omitempty"`
	// UserClaim holds a user name that people cannot choose themselves. Without it, people are named by their verified email address.
	UserClaim string `json:"userClaim,omitempty"`
	// GroupsClaim holds a person's groups. Default: groups.
	GroupsClaim string `json:"groupsClaim,omitempty"`
	// TrustEmail takes an email address as verified when the provider does not say whether it is.
	TrustEmail bool `json:"trustEmail,omitempty"`
	// CAFile names a PEM file with the authority of the provider's certificate.
	CAFile string `json:"caFile,omitempty"`
}

// TrustedProxy is a reverse proxy that signs people in. Its requests need no token.
type TrustedProxy struct {
	// From are the addresses or CIDR ranges that it connects from. Nothing else may be able to connect from them.
	From []string `json:"from" jsonschema:"minItems=1"`
	// UserHeader is the header in which it names the user, such as X-Forwarded-User.
	UserHeader string `json:"userHeader"`
	// GroupsHeader is the header in which it lists the user's groups with commas, such as X-Forwarded-Groups.
	GroupsHeader string `json:"groupsHeader,omitempty"`
}

// RoleMembers gives people their roles, each as user:NAME or group:NAME. The highest one counts.
type RoleMembers struct {
	// Viewer may look. If it is left out, so may everyone who signs in.
	Viewer []string `json:"viewer,omitempty"`
	// Responder may also read log tails, acknowledge, snooze, silence and pause.
	Responder []string `json:"responder,omitempty"`
	// Admin may also resume, retry deliveries, remove clusters, and forget a role of the pipeline that is gone.
	Admin []string `json:"admin,omitempty"`
}

// ServerTLS has the process serve HTTPS instead of HTTP.
type ServerTLS struct {
	// CertFile names a PEM file with the certificate, and then its chain.
	CertFile string `json:"certFile"`
	// KeyFile names a PEM file with its key.
	KeyFile string `json:"keyFile"`
}
