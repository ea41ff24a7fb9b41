package trim

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/internal/testkit/synth"
)

const (
	digest = "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	pemKey = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAhunter2hunter2\n-----END RSA PRIVATE KEY-----"
)

// What stands between « and » is hidden, and all else stays.
var texts = []string{
	`failed to clone https://«ci:hunter2»@git.example/a.git: 401`,
	`Get "https://«hunter2»@git.example": EOF`,
	`redis://«:hunter2»@cache:6379/0 and amqp://«a:hun@ter2»@mq`,
	`parse "postgres://«app:hun/ter#2»@db:5432/shop": invalid port`,
	`nats://h1:4222,nats://«a:hunter2»@h2:4222`,
	`mongodb://«a:hunter2»@h1:27017,h2:27017/?replicaSet=rs`,
	`Get "https://b.s3.example/o?X-Amz-Date=20260101&X-Amz-Credential=«AKIA%2F1»&X-Amz-Signature=«ab12»": 403`,
	`GET https://a.blob.example/c?sv=2022&sig=«a%2Fb%3D»: timeout`,
	`https://h/?access_token=«hunter2»#top https://h/?key=«hunter2» https://h/?PASSWORD=«hunter2»&x=1`,
	`{"url":"https://h/?a=1\u0026sig=«hunter2»\u0026b=2"}`,
	`Server=db;User Id=sa;Password=«hun&ter2»;Encrypt=true`,
	`AccountName=a;AccountKey=«aHVudGVyMg==»;EndpointSuffix=core`,
	`host=db password='«hunter 2»' sslmode=require`,
	`flag provided but not defined: --db-password=«hunter2», DB_PASS=«hunter2» API_KEY=«hunter2»`,
	`dial «root:hunter2»@tcp(db:3306)/shop`,
	`jdbc:oracle:thin:«scott/tiger»@db:1521`,
	`401 for {"user":"a","password":"«hun\"ter2»"} and "{\"token\": \"«hunter2»\"}"`,
	`config {User:app Password:«hunter2»} with password: «hunter2»`,
	`sent Authorization: Bearer «hunter» and map[Authorization:[Basic «YTpi»]]`,
	`the token Bearer «abc123.def» was refused`,
	`token «eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJodW50ZXIyIn0.c2ln» has expired`,
	`«ghp_` + strings.Repeat("a1", 18) + `» «glpat-` + strings.Repeat("a", 20) + `» «xoxb-1` + strings.Repeat("2", 20) + `»`,
	`Post "https://hooks.slack.com/services/«T0/B0/hunter2»": EOF`,
	`Post "https://shop.webhook.office.com/webhookb2/«a1@b2/IncomingWebhook/hunter2/c3»": EOF`,
	`Post "https://api.telegram.org/bot«123456:AAhunter2»/sendMessage": EOF «xapp-1-A0-` + strings.Repeat("2", 20) + `»`,
	`line 3: password = "«hunter 2»", token = «hunter2» and {"apiKey" : "«hunter2»"} map[db-password:«hunter2»]`,
	`JWT_SECRET=«hunter2» SECRET_KEY=«hunter» CREDENTIALS=/keys/a.json`,
	`'mysql --password «hunter2»' and 'join --token «abcdef.0123»' returned 1`,
	`{"password"=>"«hunter 2»", :api_key=>"«hunter»", 'token' => '«hunter»'} [db_pass] => «hunter»`,
	`<user>app</user><dbPassword>«hunter 2»</dbPassword><a:apiKey>«hunter2»</a:apiKey><Token>«Hunter2»</Token><Code>ExpiredToken</Code><usePassword>true</usePassword>`,
	"db:\n  - password: «|-\n      hunter\n\n      two»\n    host: db\ntoken: «>\n hunter»",
	"cannot parse «" + pemKey + "» as a certificate",
	"cut off: «" + pemKey[:50] + "»",
	"«" + base64.StdEncoding.EncodeToString([]byte(pemKey)) + "»",

	`Back-off pulling image "registry.example:5000/shop/web:1.2@` + digest + `"`,
	`docker-pullable://nginx@` + digest + ` docker://nginx:1.27@` + digest + ` oci://ghcr.example/a:v1@` + digest + ` main@sha1:ab12`,
	`ssh://git@git.example/a.git git@git.example:a/b.git postgres://app@db abfss://raw-events-of-the-shop@store.example`,
	`https://registry.example:8443/@scope/pkg https://h/?email=a@b.example http://[::1]:80/@a`,
	`Readiness probe failed: Get "http://10.0.0.7:8080/healthz?verbose=1": dial tcp 10.0.0.7:8080: connect: connection refused`,
	`MountVolume.SetUp failed for volume "kube-api-access-x7k2p" : failed to fetch token: serviceaccounts "web" not found`,
	`couldn't find key password in Secret shop/db; secret "db" not found; secret="shop/db-7f9c6b5d4" secretName=tls`,
	`failed to fetch anonymous token: unexpected status: 401; invalid bearer token; Bearer realm="https://auth.example/token"`,
	`password authentication failed for user "app" (using password: YES); invalid password: too short`,
	`0/3 nodes are available: 1 node(s) had untolerated taint {key=value:NoSchedule}; automountServiceAccountToken=false`,
	`User "system:serviceaccount:shop:token:web" cannot get arn:aws:secretsmanager:eu-west-1:1:secret:prod/db-AbC123`,
	`Back-off pulling image "ltb/self-service-password:1.5.2-alpine", image "reset-password:v1" and a/get-token:9f86d081884c7d659a2f`,
	`Get "http://reset-password:8080/healthz": EOF; User "system:serviceaccount:reset-password:web1" cannot list pods`,
	`cannot read password: /run/secrets/db1 is missing; useSecret=True; --password is required; failed rule: self.token == other`,
	`usage: login <user> <password> [<host>]; {"user"=>"app", "password"=>true, :token=>nil}`,
	`rpc error: code = Unknown desc = exit code=1 pass=3 fail=0`,
	base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\n" + strings.Repeat("A", 64))),
}

var unmarked = strings.NewReplacer("«", "", "»", "")

func TestTextsLoseTheirCredentialsAndNothingElse(t *testing.T) {
	for _, marked := range texts {
		want := ""
		for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
			want += []string{part, hidden}[i%2]
		}
		in, _ := json.Marshal(map[string]string{"message": unmarked.Replace(marked)})
		out, err := JSON(nil, in)
		var got map[string]string
		if err != nil || json.Unmarshal(out, &got) != nil || got["message"] != want {
			t.Errorf("got  %s, %v\nwant %s", got["message"], err, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, marked := range texts {
		f.Add(unmarked.Replace(marked))
	}
	f.Fuzz(func(t *testing.T, text string) {
		once := Text(text)
		if twice := Text(once); twice != once {
			t.Errorf("%q gave %q and then %q", text, once, twice)
		}
		if clean := scrub([]byte(text)); string(clean) != once {
			t.Errorf("the quick pass misses what %q loses: %q", text, clean)
		}
		if got := Text(text + " https://user:s3cr3tXYZ@host/"); strings.Contains(got, "s3cr3tXYZ") && !strings.Contains(text, "s3cr3tXYZ") {
			t.Errorf("a password is left in %q", got)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	var objects [][]byte
	size := 0
	for object := range (synth.Cluster{Pods: 300}).Objects() {
		data, _ := json.Marshal(object)
		objects, size = append(objects, data), size+len(data)
	}
	b.SetBytes(int64(size))
	var out []byte
	for b.Loop() {
		for _, object := range objects {
			out, _ = JSON(out[:0], object)
		}
	}
}

func BenchmarkHostileText(b *testing.B) {
	for _, piece := range []string{"token:", `token:"`, "a://", "a:b@tcp(", "-----BEGIN PRIVATE KEY", "Bearer "} {
		text := strings.Repeat(piece, 256<<10/len(piece)) + "@"
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				Text(text)
			}
		})
	}
}
