package podspec

import (
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// IsPrivileged reports whether s, which may be nil, makes its container privileged.
func IsPrivileged(s *corev1.SecurityContext) bool {
	return s != nil && s.Privileged != nil && *s.Privileged
}

func (v *validator) validateSecurity(path *field.Path, s *corev1.SecurityContext) {
	if s == nil {
		return
	}
	if s.RunAsUser != nil {
		v.invalid(path.Child("runAsUser"), *s.RunAsUser, validation.IsValidUserID(*s.RunAsUser)...)
	}
	if s.RunAsGroup != nil {
		v.invalid(path.Child("runAsGroup"), *s.RunAsGroup, validation.IsValidGroupID(*s.RunAsGroup)...)
	}
	escalates := IsPrivileged(s) || s.Capabilities != nil && slices.Contains(s.Capabilities.Add, "CAP_SYS_ADMIN")
	if escalates && s.AllowPrivilegeEscalation != nil && !*s.AllowPrivilegeEscalation {
		v.invalid(path.Child("allowPrivilegeEscalation"), false, "cannot be false in a container that is privileged or adds CAP_SYS_ADMIN")
	}
	oneOfIfSet(v, path.Child("procMount"), s.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	if p := s.SeccompProfile; p != nil {
		v.validateProfile(path.Child("seccompProfile"), string(p.Type), p.LocalhostProfile)
		if p.LocalhostProfile != nil {
			v.validateSubPath(path.Child("seccompProfile", "localhostProfile"), *p.LocalhostProfile)
		}
	}
	if p := s.AppArmorProfile; p != nil {
		v.validateProfile(path.Child("appArmorProfile"), string(p.Type), p.LocalhostProfile)
		if name := p.LocalhostProfile; name != nil && (*name == "" || *name != strings.TrimSpace(*name) || len(*name) > 4095) {
			v.invalid(path.Child("appArmorProfile", "localhostProfile"), *name, "must be 1 to 4095 characters, with no white space around them")
		}
	}
	if s.WindowsOptions != nil {
		v.validateWindowsOptions(path.Child("windowsOptions"), s.WindowsOptions)
	}
}

// validateProfile serves seccomp and AppArmor, which have the same types.
func (v *validator) validateProfile(path *field.Path, kind string, localhost *string) {
	v.required(path.Child("type"), kind)
	oneOf(v, path.Child("type"), kind, "RuntimeDefault", "Localhost", "Unconfined")
	if kind == "Localhost" && localhost == nil {
		v.add(field.Required(path.Child("localhostProfile"), "type Localhost needs one"))
	} else if kind != "Localhost" && localhost != nil {
		v.add(field.Forbidden(path.Child("localhostProfile"), "needs type Localhost"))
	}
}

func (v *validator) validateWindowsOptions(path *field.Path, o *corev1.WindowsSecurityContextOptions) {
	if name := o.GMSACredentialSpecName; name != nil {
		v.validateText(path.Child("gmsaCredentialSpecName"), *name, validation.IsDNS1123Subdomain)
	}
	if spec := o.GMSACredentialSpec; spec != nil && (*spec == "" || len(*spec) > 64<<10) {
		v.invalid(path.Child("gmsaCredentialSpec"), field.OmitValueType{}, "must be from 1 byte to 64 KiB")
	}
	if o.RunAsUserName == nil {
		return
	}
	domain, user, hasDomain := strings.Cut(*o.RunAsUserName, `\`)
	if !hasDomain {
		domain, user = "", domain
	}
	if strings.Trim(user, ". ") == "" || len(user) > 104 || strings.ContainsAny(user, `"/\:;|=,+*?<>@[]`) ||
		len(domain) > 255 || strings.ContainsAny(domain, `/:*?"<>|`) || strings.ContainsFunc(*o.RunAsUserName, unicode.IsControl) {
		v.invalid(path.Child("runAsUserName"), *o.RunAsUserName, `must be a Windows user name, as USER or DOMAIN\USER`)
	}
}
