package testweb_test

import (
	"fmt"
	"log"
	"net/http"

	"github.com/nazik-go/nazik/internal/testweb"
)

func Example() {
	web := &testweb.Log{Handler: http.HandlerFunc(testweb.Demo)}
	server, err := testweb.Start(web)
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	client := http.Client{Transport: server.Base()}
	resp, err := client.Get("http://garden.test/robots.txt")
	if err != nil {
		log.Fatal(err)
	}
	resp.Body.Close()
	fmt.Println(resp.Status, web.Paths("garden.test"))
	// Output: 200 OK [/robots.txt]
}
